from packaging.requirements import Requirement

print(Requirement("lxml; extra == 'html'"))
