from dateutil import parser

print(parser.parse("2019-03-14T08:30:00Z"))
