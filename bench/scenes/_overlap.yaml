# A run counts only within these overlaps. The param `smallest` is the least width of any shape.
expect:
  - {value: contacts.max_depth, over: max, below: 0.01*smallest}
  - {value: contacts.max_depth, below: 0.002*smallest}
