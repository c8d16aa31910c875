from tokenizers import BertWordPieceTokenizer

tokenizer = BertWordPieceTokenizer(lowercase=True)
print(tokenizer.normalize("Good MORNING"))
