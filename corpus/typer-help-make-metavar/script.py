import typer

app = typer.Typer()


@app.command()
def greet(name: str, times: int = 1):
    print(f"hello {name} " * times)


app(["--help"])
