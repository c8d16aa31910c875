import httpx
import sniffio


def test_imports():
    assert httpx.Client and sniffio.current_async_library
