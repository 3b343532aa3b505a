# Source this in bash to use the bundle's `lanewise` command and Python package.
LANEWISE_BUNDLE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export LANEWISE_BUNDLE
export LANEWISE_CLI=$LANEWISE_BUNDLE/bin/lanewise
export PATH=$LANEWISE_BUNDLE/bin:$PATH
export PYTHONPATH=$LANEWISE_BUNDLE/python${PYTHONPATH:+:$PYTHONPATH}
