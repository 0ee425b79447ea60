"""Tables, sentences and charts of results, worded once for the terminal and for pages."""
