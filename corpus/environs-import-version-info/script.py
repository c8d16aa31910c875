from environs import Env

print(Env().bool("VERBOSE_GREETING", False))
