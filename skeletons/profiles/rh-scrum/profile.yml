description: One assistant that watches the board and reports to you, at no cost.
