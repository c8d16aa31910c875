import numpy as np
import xarray as xr

normals = xr.DataArray(np.arange(12) * 2.5, dims="month", coords={"month": np.arange(1, 13)})
days = np.array(["2021-07-15", "2021-08-15"], dtype="datetime64[ns]")
summer = xr.DataArray([16.0, 19.5], dims="time", coords={"time": days})

departure = summer.groupby("time.month") - normals
assert departure.values.tolist() == [1.0, 2.0], departure.values
