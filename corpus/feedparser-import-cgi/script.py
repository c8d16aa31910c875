import feedparser

xml = "<rss version='2.0'><channel><item><title>Tide tables</title></item></channel></rss>"
print(feedparser.parse(xml).entries[0].title)
