"""What all rules share: sentences, statements, denials and refusals."""
