"""The portable launcher: Python in WebAssembly, under Deno. See docs/security.md.

launcher.py   in the grader    starts Deno, and relays between its pipes and the supervisor
image.py      in the grader    builds and caches the files and memory that a child starts from
reaper.py     beside it        ends Deno if the grader dies
host.js       in Deno          gives up every permission, then makes a realm for each child
realm.js      in the realm     starts Pyodide from the image
guest.py      in Pyodide       takes the request and calls the entry
"""
