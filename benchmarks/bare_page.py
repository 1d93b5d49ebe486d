"""The baseline for the browser: a bare Streamlit page with one table and one control."""

import numpy as np
import pandas as pd
import streamlit as st

k = st.selectbox("k", range(1, 11), index=0)
st.dataframe(pd.DataFrame(np.random.default_rng(k).random((200, 10))))
