"""The questions that symbayes answers, each built on the one engine."""
