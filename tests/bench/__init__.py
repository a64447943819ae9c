"""Each cost beside its baseline, in one run. Usage: python -m bench [NAME...]"""
