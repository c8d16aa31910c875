from datasets import Dataset

reviews = Dataset.from_dict({"text": ["fine", "dull"], "label": [1, 0]})
print(reviews[0])
