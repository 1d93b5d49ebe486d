"""What each page, command and report shows, as lists of blocks that know no front end.

``blocks/`` defines the blocks, and ``shared/`` has the ``Request`` and whatever several pages
show. Each page has a folder, and ``pages.py`` maps the pages' paths to their views.

To add a page, write a function from a ``Request`` to blocks (see ``blocks.view.view``). Then list
it in ``pages.py``, and in the ``pages`` of each task that offers it.
"""
