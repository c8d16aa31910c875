import numpy as np

left = np.arange(1.0, 19.0).reshape(3, 2, 3)
right = np.arange(1.0, 37.0).reshape(3, 3, 4)
product = np.matmul(left, right, order="F")
print("agrees with einsum:", np.array_equal(product, np.einsum("bij,bjk->bik", left, right)))
