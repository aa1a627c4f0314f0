-- A quiz's mark says whether the answer was right, which so far meant that it was the same.
UPDATE requests SET marks = (
    SELECT json_group_array(json_insert(
        value, '$[#]', json(iif(json_extract(value, '$[0]') IS json_extract(value, '$[1]'), 'true', 'false'))
    ))
    FROM json_each(marks)
);
