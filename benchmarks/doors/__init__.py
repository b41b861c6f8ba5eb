"""What each feature costs through each door, at a usual size and at ten times that.

A door is a way into groundcall, such as `agent.run`, the gate alone or the console. A row of the table is one
function, which takes a door and a size, and times the same work whichever door it is given. `customer_doors`
and `staff_doors` have the doors, the `*_rows` files have the rows, and `table` says which go together.
"""
