"""Reads folders of saved pages, such as the mirrors of wget and HTTrack."""
