"""Jobs on files and folders: many at once, within memory, and on past a bad one."""
