from passlib.context import CryptContext

hasher = CryptContext(schemes=["bcrypt"])
stored = hasher.hash("plum-tree-7")
print(hasher.verify("plum-tree-7", stored))
