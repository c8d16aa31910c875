from ml_dtypes import bfloat16

loss = bfloat16(0.375)
print(f"loss {loss:.3f}")
