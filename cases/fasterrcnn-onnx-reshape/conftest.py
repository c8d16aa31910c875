def pytest_addoption(parser):
    parser.addoption(
        "--without-patch",
        action="store_true",
        help="export stock torchvision, to see that the regression test then fails",
    )
