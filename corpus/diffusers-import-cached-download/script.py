from diffusers.utils import logging

logging.set_verbosity_error()
print(logging.get_verbosity())
