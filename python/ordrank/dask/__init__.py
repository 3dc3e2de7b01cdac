"""Training and prediction on a Dask cluster, for data that outgrows one machine."""

try:
    import dask.dataframe
    import distributed
except ImportError as error:
    raise ImportError("ordrank.dask needs Dask: pip install 'ordrank[dask]'") from error
else:
    del dask, distributed

from ._prediction import predict
from ._training import Reduction

__all__ = ["Reduction", "predict"]
