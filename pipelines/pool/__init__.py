"""The processes that do a page's costly work, under limits of time and memory."""
