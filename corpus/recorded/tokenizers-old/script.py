from tokenizers import Tokenizer
from tokenizers.models import BPE

assert Tokenizer(BPE()).get_vocab_size() == 1, "an empty vocabulary has no token"
