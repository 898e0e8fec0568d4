"""Files in and out: cases, recorded verdicts, evidence bundles and reports."""
