from tokenizers import Regex, Tokenizer, models, normalizers

tokenizer = Tokenizer(models.BPE())
pad_front = normalizers.Replace(Regex("^"), " ")
tokenizer.normalizer = normalizers.Sequence([pad_front, normalizers.BertNormalizer()])
print(tokenizer.encode("Good morning").tokens)
