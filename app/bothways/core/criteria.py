"""The criteria that a judge can be given by name."""

PRESETS = {
    "helpfulness": (
        "Which answer serves the person who set the task better? Being correct comes first, then "
        "doing all that was asked, then being clear."
    ),
    "accuracy": (
        "Which answer is more accurate? Weigh each false or unsupported claim by how far it would "
        "mislead the reader. An answer that admits what it does not know is better than one that "
        "states a falsehood, however fluently."
    ),
    "specific-fact": (
        "Which answer states the specific fact that the task asks for (the name, number, date or "
        "step), and states it correctly? Talking around the fact, or offering several guesses, "
        "does not count as stating it."
    ),
    "instructions": (
        "Which answer follows the task's instructions more exactly? Check every explicit "
        "requirement of content, format, length and language. An answer that does something else "
        "well has not followed them."
    ),
    "faithfulness": (
        "Which answer is more faithful to the reference, and to any context that it retrieved? "
        "Contradicting them is worst, then claiming what they do not support, then leaving out "
        "what they give as essential. The wording need not match."
    ),
}
