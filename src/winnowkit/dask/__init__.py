"""Training and scoring on a Dask cluster, with the data staying on the workers."""

from winnowkit.dask.scoring import predict
from winnowkit.dask.training import fit

__all__ = ["fit", "predict"]
