import sqlparse

query = "SELECT 30/*days*/ AS grace FROM loans"
print(sqlparse.format(query, strip_comments=True))  # a space ought to stay before AS
