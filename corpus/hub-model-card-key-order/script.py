from huggingface_hub import ModelCard

text = "---\npipeline_tag: translation\nlicense: apache-2.0\nlanguage: fi\n---\n\n# A small model\n"
saved = str(ModelCard(text))
keys = [line.split(":")[0] for line in saved.splitlines() if ":" in line]
print("keys:", *keys)  # ought to be in the order of the text that was loaded
