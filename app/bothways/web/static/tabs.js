// On a phone the main tabs scroll, and the current one may lie past the edge.
const current = document.querySelector(".top [aria-current]");
if (current) current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 2;
