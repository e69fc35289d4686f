"""Measures drpc beside its peers. Started by bench/run."""
