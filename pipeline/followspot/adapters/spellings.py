from followspot.adapters.fields import first_given

__all__ = ["first_given"]
