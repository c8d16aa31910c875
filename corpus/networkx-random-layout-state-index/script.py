import networkx as nx

ring = nx.cycle_graph(5)
print(nx.random_layout(ring))
