from jmx.base import not_in_jmx

raise ImportError(not_in_jmx("rtc"))
