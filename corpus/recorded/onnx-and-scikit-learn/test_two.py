import onnx
from sklearn.metrics import mean_squared_error


def test_type_table():
    assert onnx.mapping.TENSOR_TYPE_TO_NP_TYPE[onnx.TensorProto.FLOAT].itemsize == 4


def test_root_mean_squared_error():
    assert mean_squared_error([0, 0], [2, 2], squared=False) == 2
