{% if layered %}
#undef GAINSMITH_DOT
{% endif %}
#undef GAINSMITH_FUNCTION
#undef GAINSMITH_UNROLL
