// A key presses or focuses the control that names it in data-key. Every page works without this.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const typing = event.target.matches("textarea, select, input:not([type=radio])");
  if (event.key === "Escape") {
    if (typing) event.target.blur();
    document.querySelectorAll(".menu[open]").forEach((menu) => (menu.open = false));
    return;
  }
  // On a link or a button, Enter has its own meaning.
  if (typing || (event.key === "Enter" && event.target.matches("a, button, summary"))) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.type === "text") return control.focus();
  // Focus on a radio button would take the arrow keys, which scroll through long answers.
  document.activeElement.blur();
  control.click();
});

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(event.target)) menu.open = false;
  }
});
