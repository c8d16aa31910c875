# Bakes one locked environment. `fixedin images` supplies the context (python/ and env/) and BASE.
# The paths are those that mounted runs use, so both give the same verdicts.
ARG BASE
FROM ${BASE}
USER 0:0
ENV PATH=/opt/env/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin \
    HOME=/tmp USER=lab LANG=C.UTF-8 PYTHONUNBUFFERED=1 PYTHONFAULTHANDLER=1
WORKDIR /work
ENTRYPOINT []
CMD ["python"]

# Images with the same base and Python share every layer down to the packages.
COPY python /opt/python
RUN ["/opt/python/bin/python3", "-c", "import compileall, os; compileall.compile_dir(os.path.dirname(os.__file__), quiet=2); os.chown('/work', 1000, 1000)"]

COPY env /opt/env
# A file that warns as it compiles gets no bytecode, so that it warns as it does when mounted.
RUN ["/opt/python/bin/python3", "-Werror::SyntaxWarning", "-Werror:invalid:DeprecationWarning", "-c", "import compileall; compileall.compile_dir('/opt/env/lib', 99, quiet=2, workers=0)"]

USER 1000:1000
