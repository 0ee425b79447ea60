"""Work that takes several runs or further calls: audits, shifts, reflection and checks."""
