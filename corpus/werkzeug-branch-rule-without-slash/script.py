from werkzeug.routing import Map, Rule

routes = Map([Rule("/shelves/", endpoint="shelves")], strict_slashes=False)
print(routes.bind("example.org").match("/shelves"))
