"""The operators of `nd.contrib`."""

from jmx.ndarray.control_flow import cond as cond
from jmx.ndarray.control_flow import foreach as foreach
from jmx.ndarray.control_flow import while_loop as while_loop
from jmx.ndarray.functions import rand_zipfian as rand_zipfian
from jmx.ndarray.operators import functions as _functions
from jmx.ndarray.updates import adamw_update as adamw_update
from jmx.ndarray.updates import mp_adamw_update as mp_adamw_update
from jmx.ndarray.updates import multi_adamw_update as multi_adamw_update
from jmx.ndarray.updates import multi_lamb_update as multi_lamb_update
from jmx.ndarray.updates import multi_mp_adamw_update as multi_mp_adamw_update
from jmx.ndarray.updates import multi_mp_lamb_update as multi_mp_lamb_update

globals().update(_functions("contrib"))
