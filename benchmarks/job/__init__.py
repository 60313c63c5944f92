"""The parts of `whole_job.py`."""
