"""A formula on arrays: plain NumPy, compiled tiles and rigorous balls."""
