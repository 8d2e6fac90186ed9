"""The frontier: what a crawl has seen, what it has still to do, and who is doing it.

`policy` and `schedule` decide; `sqlite` and `redis` each carry out the few atomic steps that `backend` defines.
"""
