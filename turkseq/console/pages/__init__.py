"""Each module here has a Flask blueprint named `routes`. Its pages are the owner's alone, unless marked."""
