from PIL import Image, ImageDraw

canvas = ImageDraw.Draw(Image.new("RGB", (120, 40)))
print(canvas.textsize("caption"))
