<QuestionForm xmlns="{{ schemas }}2017-11-06/QuestionForm.xsd">
  {#- #}<Overview><Title>{{ title }}</Title></Overview>
  {%- for identifier, description in entries -%}
    <Question><QuestionIdentifier>{{ identifier }}</QuestionIdentifier><DisplayName>{{ display_name }}</DisplayName>
    {#- #}<QuestionContent><Text>{{ description }}</Text></QuestionContent>
    {#- #}<AnswerSpecification><FreeTextAnswer/></AnswerSpecification></Question>
  {%- endfor -%}
</QuestionForm>
